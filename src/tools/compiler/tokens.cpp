#include "weft/tools/compiler/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace weft::compiler {
namespace {

using std::size_t;
using std::string_view;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

// Each of these gives the length of what `text` begins with.

size_t through(string_view text, string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == string_view::npos ? text.size() : found + end.size();
}

size_t splice(string_view text) { return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0; }

size_t rest_of_line(string_view text) {
  size_t at = 0;
  while (at < text.size() && text[at] != '\n') at += std::max<size_t>(splice(text.substr(at)), 1);
  return at;
}

// An unmatched quote, as in the text of an #error, ends with its line.
size_t quoted(string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
    at += text[at] == '\\' ? std::max<size_t>(splice(text.substr(at)), 2) : 1;
  }
  return std::min(at + 1, text.size());
}

size_t raw_string(string_view text) {
  const size_t body = through(text, "(", 1);
  return through(text, fmt::format("){}\"", text.substr(1, body - 2)), body);
}

size_t word(string_view text) { return std::find_if_not(text.begin(), text.end(), is_word_part) - text.begin(); }

size_t number(string_view text) {
  size_t at = 1;
  while (at < text.size() && (is_word_part(text[at]) || text[at] == '.' || text[at] == '\'')) ++at;
  return at;
}

// What follows the # of a line marker or a pragma; else nothing.
string_view marker_or_pragma(string_view text) {
  if (!text.starts_with('#')) return {};
  text = text.substr(0, rest_of_line(text));
  text.remove_prefix(std::min(text.find_first_not_of(" \t", 1), text.size()));
  if (text.starts_with("line ")) text.remove_prefix(5);
  return text.starts_with("pragma") || (!text.empty() && is_digit(text[0])) ? text : string_view();
}

size_t space(string_view text, bool at_line_start) {
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0) return 1;
  if (text.starts_with("/*")) return through(text, "*/", 2);
  if (text.starts_with("//") || (at_line_start && !marker_or_pragma(text).empty())) return rest_of_line(text);
  return splice(text);
}

Token first_token(string_view text) {
  using Kind = Token::Kind;
  if (is_digit(text[0])) return {Kind::literal, text.substr(0, number(text))};
  if (text[0] == '"' || text[0] == '\'') return {Kind::literal, text.substr(0, quoted(text))};
  if (const size_t length = word(text); length > 0) {
    const string_view name = text.substr(0, length);
    const string_view rest = text.substr(length);
    const bool raw =
        rest.starts_with('"') && (name == "R" || name == "LR" || name == "uR" || name == "UR" || name == "u8R");
    return raw ? Token{Kind::literal, text.substr(0, length + raw_string(rest))} : Token{Kind::word, name};
  }
  const bool pair = text.starts_with("::") || text.starts_with("->") || text.starts_with("##");
  return {Kind::punctuation, text.substr(0, pair ? 2 : 1)};
}

}  // namespace

std::vector<Token> tokenize(string_view source) {
  std::vector<Token> tokens;
  bool at_line_start = true;
  while (!source.empty()) {
    if (const size_t skipped = space(source, at_line_start); skipped > 0) {
      at_line_start |= source[0] == '\n';
      source.remove_prefix(skipped);
    } else {
      at_line_start = false;
      source.remove_prefix(tokens.emplace_back(first_token(source)).text.size());
    }
  }
  return tokens;
}

std::string place_of(string_view source, const char* position) {
  string_view file = "input";
  long line = 1;
  string_view before = source.substr(0, position - source.data());
  for (size_t end = 0; (end = before.find('\n')) != string_view::npos; before.remove_prefix(end + 1)) {
    const string_view marker = marker_or_pragma(before);
    if (marker.empty() || !is_digit(marker[0])) {
      ++line;
      continue;
    }
    std::from_chars(marker.begin(), marker.end(), line);
    const size_t name = marker.find('"') + 1;
    if (name > 0) file = marker.substr(name, marker.rfind('"') - name);
  }
  return fmt::format("{}:{}", file, line);
}

}  // namespace weft::compiler
