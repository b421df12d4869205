# The wrappers spend their time waiting for the compiler.
compiler_lib = static_library('compiler',
  'cpu.cpp', 'hipcc.cpp', 'nvcc.cpp', 'request.cpp', 'rewriter.cpp', 'runner.cpp', 'syntax.cpp', 'tokens.cpp', 'wrapper.cpp',
  dependencies: base_dep,
  override_options: ['optimization=1'])
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: base_dep)

# Installed wrappers find everything from their own folder, so an installation can be moved.
to_prefix = '.'
foreach level : get_option('bindir').split('/')
  to_prefix = to_prefix / '..'
endforeach
wrapper_folders = {
  '': [to_prefix / get_option('includedir') / 'shmem', to_prefix / get_option('includedir') / 'weft-simt', to_prefix / get_option('libdir')],
  '-in-tree': [meson.project_source_root() / 'include/shmem', simt_include_dir, plugin_dir],
}

wrappers = {}
foreach suffix, folders : wrapper_folders
  foreach name, cxx : {'oshcc': 'false', 'oshc++': 'true'}
    wrappers += {name + suffix: executable(name + suffix, 'main.cpp',
      cpp_args: '-DWEFT_WRAPPER=@0@,"@1@"'.format(cxx, '","'.join(folders)),
      dependencies: compiler_dep,
      install: suffix == '')}
  endforeach
endforeach
oshcc_in_tree = wrappers['oshcc-in-tree']
oshcxx_in_tree = wrappers['oshc++-in-tree']
