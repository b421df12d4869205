api_sources = files(
  'collective_entries.cpp',
  'contexts.cpp',
  'host_entries.cpp',
  'inline_calls.cpp',
  'lifecycle.cpp',
  'memory.cpp',
  'scalar_entries.cpp',
  'streams.cpp',
  'transfer_entries.cpp')
api_exports = meson.current_source_dir() / 'exports.map'
