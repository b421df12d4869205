// Questions about a file's tokens that need brackets matched, but no knowledge of what names mean.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "weft/tools/compiler/tokens.h"

namespace weft::compiler {

// An index outside the file is a token with no text. A search that fails gives such an index.
class Syntax {
 public:
  using Index = std::ptrdiff_t;

  explicit Syntax(std::string_view source) : tokens_(tokenize(source)) {}

  Index size() const { return std::ssize(tokens_); }
  std::string_view text(Index at) const { return at >= 0 && at < size() ? tokens_[at].text : std::string_view(); }
  bool is(Index at, std::string_view what) const { return text(at) == what; }
  bool is_any(Index at, std::initializer_list<std::string_view> choices) const;

  // Three of a character, with or without space between them: formatters write << <, and nvcc accepts it.
  bool is_triple(Index at, std::string_view character) const;

  // A word, other than the keywords that can stand just before an expression.
  bool is_name(Index at) const;
  bool is_qualified_name(Index first, Index last) const;

  // The other end of a round, square or curly bracket. Any other token is its own.
  Index closer(Index at) const;
  Index opener(Index at) const;

  // The token after a name and its template arguments, if it has any.
  Index after_name(Index name) const;

  // The comma or bracket that ends the argument of a call.
  Index end_of_argument(Index first) const;

  // The first token of an expression such as a::b<c>.d[e], given its last.
  Index start_of_postfix_expression(Index last) const;

  // The tokens on one line.
  std::string joined(Index first, Index last) const;

 private:
  Index matching_angle(Index at) const;

  std::vector<Token> tokens_;
};

}  // namespace weft::compiler
