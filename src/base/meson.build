base_deps = [dependency('fmt'), dependency('threads'), cpp.find_library('dl', required: false)]
base_lib = static_library('base',
  'error.cpp',
  'log.cpp',
  'plugin.cpp',
  'settings.cpp',
  'ticker.cpp',
  'waits.cpp',
  include_directories: weft_include,
  dependencies: base_deps,
  gnu_symbol_visibility: 'hidden')
base_dep = declare_dependency(link_with: base_lib, include_directories: weft_include, dependencies: base_deps)

# Apart from the rest, so that plug-ins link hwloc only if they use it.
topology_deps = [base_dep, dependency('hwloc', version: '>=2.5')]
topology_dep = declare_dependency(
  link_with: static_library('topology', 'topology.cpp', 'usable_memory.cpp',
    dependencies: topology_deps,
    gnu_symbol_visibility: 'hidden'),
  dependencies: topology_deps)
