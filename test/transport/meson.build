transport_test_deps = [transport_dep, gtest_main_dep]
transport_test_include = [test_include, include_directories('../../perftest')]

# Death tests start afresh, as these programs have threads.
transport_env = test_env + {'GTEST_DEATH_TEST_STYLE': 'threadsafe'}

transport_suite = executable('suite', 'suite.cpp', 'job.cpp', 'dead_peer_test.cpp', 'responder_test.cpp',
  'ring_server_test.cpp',
  include_directories: transport_test_include,
  dependencies: transport_test_deps,
  override_options: test_options)

if ucx_dep.found()
  test('transport-ucx', transport_suite, env: transport_env + {'WEFT_TRANSPORT': 'ucx'}, depends: plugin_targets, timeout: 300)
endif

if verbs_dep.found()
  # The plug-in finds the fake's functions in the program before it finds the library's.
  test('transport-fake-card',
    executable('fake_card_test', 'fake_card.cpp', 'fake_card_test.cpp',
      objects: transport_suite.extract_objects('suite.cpp', 'job.cpp'),
      include_directories: transport_test_include,
      dependencies: [transport_test_deps, verbs_dep.partial_dependency(compile_args: true)],
      export_dynamic: true,
      override_options: test_options),
    env: transport_env + {'WEFT_TRANSPORT': 'verbs'},
    depends: plugin_targets,
    timeout: 300)
endif

executable('engine_rate', '../../perftest/engine_rate.cpp', dependencies: transport_dep)

far_pe = executable('far_pe',
  custom_target('far_pe-cpu', input: 'far_pe.cu', output: 'far_pe.o', depfile: 'far_pe.d', command: [compile_cu['cpu'], '-O1']),
  dependencies: [weft_dep, backend_deps['cpu'], dependency('threads')],
  link_language: 'cpp')
test('transport-jobs',
  executable('far_test', 'far_test.cpp', dependencies: [support_dep, gtest_main_dep], override_options: test_options),
  env: transport_env + {'TEST_FAR_PE': far_pe.full_path(), 'TEST_TRANSPORT_SUITE': transport_suite.full_path()},
  depends: [far_pe, transport_suite, oshrun, plugin_targets],
  timeout: 1800)
