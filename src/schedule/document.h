// An XML file whose elements know their lines.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <vector>

namespace weft::schedule {

class Document {
 public:
  explicit Document(const std::string& path);

  pugi::xml_node root() const { return xml_.document_element(); }
  int line_of(pugi::xml_node node) const { return line_at(node.offset_debug()); }

 private:
  int line_at(std::ptrdiff_t offset) const;

  pugi::xml_document xml_;
  std::vector<std::ptrdiff_t> line_ends_;
};

}  // namespace weft::schedule
