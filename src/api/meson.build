api_sources = files(
  'collective_entries.cpp',
  'contexts.cpp',
  'extension_entries.cpp',
  'host_entries.cpp',
  'inline_calls.cpp',
  'joining.cpp',
  'lifecycle.cpp',
  'memory.cpp',
  'modules.cpp',
  'nvshmem_entries.cpp',
  'scalar_entries.cpp',
  'schedules.cpp',
  'stream_calls.cpp',
  'teams.cpp',
  'transfer_entries.cpp')
api_exports = meson.current_source_dir() / 'exports.map'
