bootstrap_lib = static_library('bootstrap',
  'ending.cpp',
  'environment.cpp',
  'launch.cpp',
  'member.cpp',
  'neighbours.cpp',
  'pmi.cpp',
  'protocol.cpp',
  'rendezvous.cpp',
  'roll_call.cpp',
  'siblings.cpp',
  'socket.cpp',
  'switchboard.cpp',
  'unique_id.cpp',
  dependencies: base_dep,
  gnu_symbol_visibility: 'hidden')
bootstrap_dep = declare_dependency(link_with: bootstrap_lib, dependencies: [base_dep, topology_dep])

pmix_dep = dependency('pmix', version: '>=4.1', required: get_option('pmix'), include_type: 'system')
if pmix_dep.found()
  plugins += {'pmix': {'sources': files('pmix.cpp'), 'dependencies': pmix_dep}}
endif
