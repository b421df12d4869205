test('examples',
  executable('examples_test', 'examples_test.cpp',
    dependencies: [support_dep, gtest_main_dep],
    override_options: test_options),
  env: test_env + {
    'SIMT_STRICT': '1',
    'TEST_RING': examples['ring']['cpu'].full_path(),
    'TEST_STENCIL': examples['stencil']['cpu'].full_path(),
  },
  depends: [examples['ring']['cpu'], examples['stencil']['cpu'], oshrun, plugin_targets],
  timeout: 600)
