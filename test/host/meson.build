host_suite = executable('host_suite',
  'atomic_test.cpp',
  'context_test.cpp',
  'heap_test.cpp',
  'transfer_test.cpp',
  'wait_test.cpp',
  dependencies: spmd_dep,
  override_options: ['optimization=1'])  # the inline calls are for optimised builds only

foreach pes : ['1', '2', '5']
  test('host-' + pes, oshrun, args: ['-n', pes, host_suite], env: test_env, depends: plugin_targets, timeout: 300)
endforeach
