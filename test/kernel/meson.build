# Suites with kernels, built for each backend as kernel_suites[name][backend].
kernel_suite_sources = {
  'p2p': ['transfer_test.cu', 'atomic_test.cu', 'sync_test.cu', 'host_access_test.cu', 'stream_test.cu',
          'extension_test.cu', 'litmus_test.cu', 'nvshmem_test.cu'],
}

kernel_suites = {}
foreach name, sources : kernel_suite_sources
  built = {}
  foreach backend, compile : compile_cu
    objects = []
    foreach source : sources
      objects += custom_target(
        input: source,
        output: '@BASENAME@-' + backend + '.o',
        depfile: '@BASENAME@-' + backend + '.d',
        command: [compile, test_cu_flags[backend]])
    endforeach
    built += {backend: executable('@0@-@1@'.format(name, backend), objects,
      dependencies: [spmd_dep, runtime_deps[backend]],
      link_language: 'cpp')}
  endforeach
  kernel_suites += {name: built}
endforeach

# SIMT_STRICT makes the host fault if it touches GPU memory.
foreach pes : ['1', '2', '3']
  test('kernel-p2p-' + pes, oshrun,
    args: ['-n', pes, kernel_suites['p2p']['cpu']],
    env: test_env + {'SIMT_STRICT': '1', 'SIMT_DEVICES': '2'},
    depends: plugin_targets,
    timeout: 300)
endforeach

test('kernel-p2p-64-lanes', oshrun,
  args: ['-n', '2', kernel_suites['p2p']['cpu']],
  env: test_env + {'WEFT_WARP_SIZE': '64'},
  depends: plugin_targets,
  timeout: 300)
