base_deps = [dependency('fmt'), dependency('threads'), cpp.find_library('dl', required: false)]
base_lib = static_library('base',
  'error.cpp',
  'log.cpp',
  'plugin.cpp',
  'settings.cpp',
  include_directories: weft_include,
  dependencies: base_deps,
  gnu_symbol_visibility: 'hidden')
base_dep = declare_dependency(link_with: base_lib, include_directories: weft_include, dependencies: base_deps)
