host_scenes = executable('host_scenes', 'host_scenes.c',
  dependencies: [weft_dep, dependency('threads')])

kernel_scenes = {}
foreach backend, compile : compile_cu
  object = custom_target(
    input: 'kernel_scenes.cu',
    output: '@BASENAME@-' + backend + '.o',
    depfile: '@BASENAME@-' + backend + '.d',
    command: [compile, test_cu_flags[backend]])
  kernel_scenes += {backend: executable('kernel_scenes-' + backend, object,
    dependencies: [weft_dep, runtime_deps[backend]],
    link_language: 'cpp')}
endforeach

job_env = test_env + {
  'TEST_HOST_SCENES': host_scenes.full_path(),
  'TEST_KERNEL_SCENES': kernel_scenes['cpu'].full_path(),
  'TEST_WEFT_INFO': weft_info.full_path(),
}
job_depends = [host_scenes, kernel_scenes['cpu'], weft_info, oshrun, plugin_targets]
if nvcc.found()
  cuda_suites = []
  foreach name, built : kernel_suites
    cuda_suites += built['cuda'].full_path()
  endforeach
  job_env += {'TEST_CUDA_SCENES': kernel_scenes['cuda'].full_path(), 'TEST_CUDA_SUITES': ':'.join(cuda_suites)}
  job_depends += kernel_scenes['cuda']
endif

test('job',
  executable('job_test', 'life_test.cpp', 'mistake_test.cpp',
    dependencies: [support_dep, gtest_main_dep],
    override_options: test_options),
  env: job_env,
  depends: job_depends,
  timeout: 1800)
