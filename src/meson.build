# Plug-ins are looked for beside the library, so every shared object is defined here and lands in one folder.
# A folder adds to `plugins` as {name: {'sources': ..., 'dependencies': ...}}.
plugins = {}

subdir('simt')
# Never unloaded, as its threads run until the process ends.
simt_lib = shared_library('weft-simt', simt_sources,
  include_directories: [weft_include, simt_include],
  dependencies: simt_deps,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,-z,nodelete',
  install: true)
simt_dep = declare_dependency(link_with: simt_lib, include_directories: simt_include)

subdir('base')
subdir('bootstrap')
subdir('transport')

plugin_targets = []
foreach name, plugin : plugins
  plugin_targets += shared_module('weft-' + name, plugin['sources'],
    dependencies: [base_dep, plugin['dependencies']],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_rpath: '$ORIGIN')
endforeach
plugin_dir = meson.current_build_dir()

subdir('tools/oshrun')
subdir('tools/compiler')
