# Plug-ins are looked for beside the library, so every shared object is defined here and lands in one folder.
# A folder adds to `plugins` as {name: {'sources': ..., 'dependencies': ...}}.
plugins = {}

subdir('base')
subdir('bootstrap')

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
