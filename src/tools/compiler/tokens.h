// Splits C++ into tokens, just finely enough to find CUDA's syntax in it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::compiler {

struct Token {
  enum class Kind { word, literal, punctuation };
  Kind kind;
  std::string_view text;  // points into the source
};

// Leaves out space, comments, line markers and pragmas. Punctuation comes one character at a time, except for :: -> ##.
std::vector<Token> tokenize(std::string_view source);

// "file:line" of a place in the source, by its line markers.
std::string place_of(std::string_view source, const char* position);

}  // namespace weft::compiler
