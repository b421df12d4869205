# Optimised, so that its scalar calls are inline.
traced = executable('traced', 'traced.c', c_args: '-D_DEFAULT_SOURCE', dependencies: weft_dep)
trace_env = {'TEST_TRACED': traced.full_path()}
trace_needs = [traced, oshrun, plugin_targets]
if nvtx_dep.found()
  profiler = shared_module('profiler', 'profiler.c', dependencies: nvtx_dep)
  trace_env += {'TEST_PROFILER': profiler.full_path()}
  trace_needs += profiler
endif

test('trace',
  executable('trace_test', 'trace_test.cpp', dependencies: [writer_dep, gtest_main_dep], override_options: test_options),
  env: test_env + trace_env,
  depends: trace_needs,
  timeout: 300)
