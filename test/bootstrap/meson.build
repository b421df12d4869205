bootstrap_deps = [bootstrap_dep, support_dep]
bootstrap_programs = [executable('pe', 'pe.cpp', dependencies: bootstrap_deps, override_options: test_options)]
bootstrap_env = test_env + {'TEST_PE': bootstrap_programs[0].full_path()}

foreach name, package : {'ompi': 'ompi-c', 'mpich': 'mpich'}
  mpi = dependency(package, method: 'pkg-config', required: false, include_type: 'system')
  if mpi.found()
    program = executable(name + '_pe', 'mpi_pe.cpp',
      cpp_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
      dependencies: [bootstrap_deps, mpi],
      override_options: test_options)
    bootstrap_programs += program
    bootstrap_env += {'TEST_@0@_PE'.format(name.to_upper()): program.full_path()}
  endif
endforeach

test('bootstrap',
  executable('bootstrap_test', 'launchers_test.cpp', 'oshrun_test.cpp', 'rendezvous_test.cpp', 'topology_test.cpp',
    dependencies: [bootstrap_deps, gtest_main_dep],
    override_options: test_options),
  depends: [bootstrap_programs, oshrun, plugin_targets],
  env: bootstrap_env,
  timeout: 600)
