test('base',
  executable('base_test', 'settings_test.cpp',
    dependencies: [support_dep, gtest_main_dep],
    override_options: test_options),
  env: test_env)
