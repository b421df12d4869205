test('perftest',
  executable('perftest_test', 'tool_test.cpp', 'scripts_test.cpp',
    dependencies: [support_dep, gtest_main_dep],
    override_options: test_options),
  env: test_env + {
    'TEST_PERFTEST': weft_perftest.full_path(),
    'TEST_LOSSY': shared_module('lossy', 'lossy.c', include_directories: weft_include).full_path(),
    'TEST_BUILD': meson.project_build_root(),
    'TEST_SOURCE': meson.project_source_root(),
  },
  timeout: 900)
