test('core',
  executable('core_test', 'allocator_test.cpp', 'segment_map_test.cpp',
    dependencies: [core_dep, gtest_main_dep],
    override_options: test_options))
