transport_dep = declare_dependency(
  link_with: static_library('transport',
    'choice.cpp',
    'driver.cpp',
    'engine.cpp',
    'memory.cpp',
    'outbox.cpp',
    'progress_thread.cpp',
    'protocol.cpp',
    'ranges.cpp',
    'responder.cpp',
    'ring_server.cpp',
    dependencies: base_dep,
    gnu_symbol_visibility: 'hidden'),
  dependencies: base_dep)

# rdma-core 34 has dma-buf registration.
verbs_dep = dependency('libibverbs', version: '>=1.12.34', required: get_option('verbs'))
if verbs_dep.found()
  plugins += {'verbs': {
    'sources': files('verbs/card.cpp', 'verbs/connection.cpp', 'verbs/connector.cpp', 'verbs/port.cpp', 'verbs/transport.cpp'),
    'dependencies': [verbs_dep, topology_dep]}}
endif

ucx_dep = dependency('ucx', version: '>=1.12', required: get_option('ucx'))
if ucx_dep.found()
  plugins += {'ucx': {'sources': files('ucx/transport.cpp', 'ucx/worker.cpp'), 'dependencies': ucx_dep}}
endif
