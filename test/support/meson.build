support_dep = declare_dependency(
  link_with: static_library('support', 'process.cpp', 'rigs.cpp',
    dependencies: base_dep, include_directories: test_include),
  include_directories: test_include,
  dependencies: base_dep)

spmd_dep = declare_dependency(
  link_with: static_library('spmd', 'spmd_main.cpp',
    dependencies: [weft_dep, gtest_dep],
    override_options: test_options),
  include_directories: test_include,
  dependencies: [weft_dep, gtest_dep])
