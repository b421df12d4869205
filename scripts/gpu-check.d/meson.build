# What scripts/gpu-check packs beside an installation: for each backend, a list of "FOLDER PATH" lines.
foreach backend, compile : compile_cu
  lines = []
  foreach folder, programs : {'examples': examples, 'tests': kernel_suites}
    foreach name, built : programs
      lines += folder + ' ' + built[backend].full_path()
    endforeach
  endforeach
  configure_file(output: backend + '.txt', command: ['printf', '%s\n', lines], capture: true)
endforeach
