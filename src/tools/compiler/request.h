// A compiler's command line, in GCC's or nvcc's spelling, sorted by who needs each part.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace weft::compiler {

using Words = std::vector<std::string>;

inline Words& operator+=(Words& front, const Words& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

enum class Role {
  cuda_source,
  c_source,
  other_source,
  object,  // or a library given by its path
  output,
  stage,     // -c and the others that stop before linking
  language,  // -x
  preprocessor,
  dependencies,  // -MD and its companions
  linker,
  host,  // for the host compiler at every stage; nvcc must be told to pass it on
  nvcc,  // means nothing to a host compiler
  general,
};

struct Argument {
  Role role;
  std::string name;   // of an option, in its short spelling; for an input, the language that -x gave it
  std::string value;  // of an option, or the path of an input
  Words words;        // as they were given

  bool is_source() const { return role == Role::cuda_source || role == Role::c_source || role == Role::other_source; }
};

enum class Backend { none, cpu, cuda, hip };

struct Request {
  explicit Request(const Words& words);

  bool has(Role role) const;
  bool has_inputs() const;
  bool links() const { return has_inputs() && !has(Role::stage); }

  // The last option that has one of these names.
  const Argument* find(std::initializer_list<std::string_view> names) const;

  // The words of the arguments with these roles, in their order.
  Words words_of(std::initializer_list<Role> roles) const;

  std::vector<Argument> arguments;
  Backend backend = Backend::none;
  bool help = false;
  bool show = false;
  bool rewrite_only = false;
};

}  // namespace weft::compiler
