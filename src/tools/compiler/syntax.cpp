#include "weft/tools/compiler/syntax.h"

#include <algorithm>

namespace weft::compiler {

using Index = Syntax::Index;

bool Syntax::is_any(Index at, std::initializer_list<std::string_view> choices) const {
  return std::find(choices.begin(), choices.end(), text(at)) != choices.end();
}

bool Syntax::is_triple(Index at, std::string_view character) const {
  return is(at, character) && is(at + 1, character) && is(at + 2, character);
}

bool Syntax::is_name(Index at) const {
  return !text(at).empty() && tokens_[at].kind == Token::Kind::word &&
         !is_any(at, {"return", "else", "do", "if", "while", "for", "switch", "constexpr", "template"});
}

bool Syntax::is_qualified_name(Index first, Index last) const {
  for (Index at = is(first, "::") ? first + 1 : first;; ++at) {
    if (is(at, "template")) ++at;
    if (!is_name(at)) return false;
    at = after_name(at);
    if (at > last) return true;
    if (!is_any(at, {"::", "##"})) return false;
  }
}

Index Syntax::closer(Index at) const {
  for (int depth = 0; at < size(); ++at) {
    depth += is_any(at, {"(", "[", "{"}) - is_any(at, {")", "]", "}"});
    if (depth <= 0) break;
  }
  return at;
}

Index Syntax::opener(Index at) const {
  for (int depth = 0; at >= 0; --at) {
    depth += is_any(at, {")", "]", "}"}) - is_any(at, {"(", "[", "{"});
    if (depth <= 0) break;
  }
  return at;
}

// Searches forwards from < and backwards from >. Comparisons with a bare < cannot be told from brackets.
Index Syntax::matching_angle(Index at) const {
  const auto touches = [&](Index left, std::string_view right) {
    return is(left + 1, right) && text(left).end() == text(left + 1).begin();
  };
  const bool forwards = is(at, "<");
  for (int depth = 0; !is_any(at, {"", ";"}); at = forwards ? closer(at) + 1 : opener(at) - 1) {
    const bool shift = (is(at, "<") && touches(at, "<")) || (is(at, "<") && is(at - 1, "<") && touches(at - 1, "<"));
    if (shift || touches(at, "=")) continue;
    depth += is(at, "<") - is(at, ">");
    if (depth == 0) return at;
  }
  return -1;
}

Index Syntax::after_name(Index name) const {
  const Index close = is(name + 1, "<") && !is(name + 2, "<") ? matching_angle(name + 1) : -1;
  return std::max(close, name) + 1;
}

Index Syntax::end_of_argument(Index first) const {
  Index at = first;
  while (!is_any(at, {"", ",", ")", ";"})) at = is_name(at) ? after_name(at) : closer(at) + 1;
  return std::min(at, size());
}

Index Syntax::start_of_postfix_expression(Index last) const {
  for (Index at = last;; --at) {
    if (is_any(at, {")", "]"})) {
      at = opener(at);
      // A call or a subscript goes on to the left. After `if (...)` or a cast, a bracket begins the expression.
      if (is_name(at - 1) || is_any(at - 1, {"]", ">"}) || (is(at, "[") && is(at - 1, ")"))) continue;
      return at;
    }
    if (is(at, ">")) at = matching_angle(at) - 1;
    if (!is_name(at)) return -1;
    if (is(at - 1, "template")) --at;
    if (!is_any(at - 1, {"::", ".", "->", "##"})) return at;
    --at;
    if (is(at, "::") && !is_name(at - 1) && !is(at - 1, ">")) return at;
  }
}

std::string Syntax::joined(Index first, Index last) const {
  std::string line(text(first));
  for (Index at = first + 1; at <= last; ++at) {
    if (text(at - 1).end() != text(at).begin()) line += ' ';
    line += text(at);
  }
  return line;
}

}  // namespace weft::compiler
