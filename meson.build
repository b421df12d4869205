project('weft', 'c', 'cpp',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'c_std=c11', 'warning_level=2', 'buildtype=release', 'libdir=lib'])

cpp = meson.get_compiler('cpp')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if nvcc.found()
  cuda_home = import('fs').parent(import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
endif
hipcc = find_program('hipcc', required: get_option('hip'))

# include/shmem/weft links to src, so "weft/base/error.h" names one file in the tree and in an installation.
weft_include = include_directories('include/shmem')

subdir('src')
subdir('perftest/tool')
if get_option('tests')
  subdir('examples')
  subdir('test')
  subdir('scripts/gpu-check.d')
endif
