# CLI11 is slow to optimise, and the work is in the library.
weft_schedule = executable('weft-schedule', 'draw.cpp', 'main.cpp',
  dependencies: [schedule_dep, dependency('CLI11')],
  override_options: ['optimization=0'],
  install: true)
