# Built for each backend as examples[name][backend].
examples = {}
foreach name : ['ring', 'stencil']
  built = {}
  foreach backend, compile : compile_cu
    object = custom_target(
      input: name + '.cu',
      output: '@BASENAME@-' + backend + '.o',
      depfile: '@BASENAME@-' + backend + '.d',
      command: compile)
    built += {backend: executable('@0@-@1@'.format(name, backend), object,
      dependencies: [weft_dep, runtime_deps[backend]],
      link_language: 'cpp')}
  endforeach
  examples += {name: built}
endforeach
