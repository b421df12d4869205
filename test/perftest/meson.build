lossy = shared_module('lossy', 'lossy.c', include_directories: weft_include)

# The tests of scripts/gpu-check pack the whole build, so they need all of it made.
test('perftest',
  executable('perftest_test', 'tool_test.cpp', 'scripts_test.cpp',
    dependencies: [support_dep, gtest_main_dep],
    override_options: test_options),
  env: test_env + {
    'TEST_PERFTEST': weft_perftest.full_path(),
    'TEST_LOSSY': lossy.full_path(),
    'TEST_BUILD': meson.project_build_root(),
    'TEST_SOURCE': meson.project_source_root(),
  },
  depends: [weft_perftest, perftest_programs['cpu'], lossy, oshrun, weft_info, plugin_targets, oshcc_in_tree],
  timeout: 900)
