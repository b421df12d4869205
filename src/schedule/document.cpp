#include "weft/schedule/document.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "weft/base/log.h"
#include "weft/schedule/schedule.h"

namespace weft::schedule {
namespace {

std::string read_bytes(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw_system_error("read " + printable(path), error.value());
  if (size > kMostFileBytes) {
    throw Error("{}: it has {}, and the limit is {}", printable(path), format_bytes(size),
                format_bytes(kMostFileBytes));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw_system_error("read " + printable(path));
  }
  return bytes;
}

// pugixml gives offsets into the text as UTF-8, whatever the file's encoding, and no lines.
std::vector<std::ptrdiff_t> find_line_ends(std::string_view bytes, pugi::xml_encoding encoding) {
  const bool big_endian = encoding == pugi::encoding_utf16_be || encoding == pugi::encoding_utf32_be;
  std::size_t width = 1;
  if (encoding == pugi::encoding_utf16_be || encoding == pugi::encoding_utf16_le) width = 2;
  if (encoding == pugi::encoding_utf32_be || encoding == pugi::encoding_utf32_le) width = 4;

  std::vector<std::ptrdiff_t> ends;
  std::ptrdiff_t offset = 0;
  char32_t previous = 0;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    char32_t unit = 0;
    for (std::size_t i = 0; i < width; ++i) {
      unit = unit << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
    }
    if (unit == '\r' || (unit == '\n' && previous != '\r')) ends.push_back(offset);
    previous = unit;
    const bool surrogate = unit >= 0xd800 && unit < 0xe000;
    ++offset;
    if (encoding == pugi::encoding_utf8) continue;
    for (const char32_t longer : {0x80, 0x800, 0x10000}) offset += unit >= longer ? 1 : 0;
    if (surrogate) --offset;
  }
  return ends;
}

}  // namespace

Document::Document(const std::string& path) {
  const std::string bytes = read_bytes(path);
  const pugi::xml_parse_result result =
      xml_.load_buffer(bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_wnorm_attribute);
  line_ends_ = find_line_ends(bytes, result.encoding);
  if (!result) throw Error("{}: line {}: not XML: {}", printable(path), line_at(result.offset), result.description());
}

int Document::line_at(std::ptrdiff_t offset) const {
  return 1 + static_cast<int>(std::lower_bound(line_ends_.begin(), line_ends_.end(), offset) - line_ends_.begin());
}

}  // namespace weft::schedule
