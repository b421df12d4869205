// Ownership of verbs objects, and the words for their failures.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <memory>
#include <string_view>

#include "weft/base/error.h"

namespace weft::transport::verbs {

struct Release {
  void operator()(ibv_device** list) const { ibv_free_device_list(list); }
  void operator()(ibv_context* context) const { ibv_close_device(context); }
  void operator()(ibv_pd* domain) const { ibv_dealloc_pd(domain); }
  void operator()(ibv_td* domain) const { ibv_dealloc_td(domain); }
  void operator()(ibv_mr* region) const { ibv_dereg_mr(region); }
  void operator()(ibv_comp_channel* channel) const { ibv_destroy_comp_channel(channel); }
  void operator()(ibv_cq* queue) const { ibv_destroy_cq(queue); }
  void operator()(ibv_srq* queue) const { ibv_destroy_srq(queue); }
  void operator()(ibv_qp* pair) const { ibv_destroy_qp(pair); }
  void operator()(ibv_ah* route) const { ibv_destroy_ah(route); }
};

template <class Object>
using Handle = std::unique_ptr<Object, Release>;

// For the calls that return an object, or null and set errno.
template <class Object>
Handle<Object> own(Object* object, std::string_view action) {
  if (object == nullptr) throw_system_error(action);
  return Handle<Object>(object);
}

// For the calls that return an errno. Some providers negate it, or return -1 and set errno.
inline void check(int code, std::string_view action) {
  if (code != 0) throw_system_error(action, code == -1 ? errno : std::abs(code));
}

}  // namespace weft::transport::verbs
