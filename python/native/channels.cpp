// Binds channels. Python holds a channel's handle in its C++ encoding.
#include "actors/api/channel_request.hpp"
#include "actors/core/access.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

using detail::ChannelHandle;
using detail::ChannelRequest;

ChannelHandle decode_channel(const nb::bytes& encoded) {
  const refs::Value value{string_of(encoded)};
  return detail::Access::reader_of(value, kNever).read_all<ChannelHandle>();
}

}  // namespace

void bind_channels(nb::module_& module) {
  nb::class_<ChannelRequest>(module, "ChannelRequest")
      .def("answered", [](const ChannelRequest& request) { return Future{request.answered()}; })
      .def("withdraw", &ChannelRequest::withdraw)
      .def("item", [](const ChannelRequest& request) {
        const refs::FuturePtr item = request.item();
        return item ? std::optional(Future{item}) : std::nullopt;
      });
  nb::class_<ChannelHandle>(module, "ChannelHandle")
      .def_static(
          "open",
          [](const std::string& name, std::size_t capacity) {
            return detail::open_channel({name, capacity});
          },
          MayWait())
      .def_static("decode", decode_channel)
      .def("encode",
           [](const ChannelHandle& channel) {
             Writer encoded;
             encoded.write(channel);
             return python_bytes(detail::Access::encoded_by(encoded));
           })
      .def_ro("id", &ChannelHandle::id)
      .def_ro("name", &ChannelHandle::name)
      .def(
          "send",
          [](const ChannelHandle& channel, const Future& item, std::optional<double> timeout) {
            return ChannelRequest::send(channel, item.shared->value(),
                                        deadline_after(duration_of(timeout)));
          },
          nb::arg("item"), nb::arg("timeout").none())
      .def(
          "receive",
          [](const ChannelHandle& channel, std::optional<double> timeout) {
            return ChannelRequest::receive(channel, duration_of(timeout));
          },
          nb::arg("timeout").none())
      .def("close", detail::close, MayWait());
  module.def("readiness_of",
             [](const Future& item) { return Future{detail::readiness_of(item.shared->value())}; });
}

}  // namespace rlrun::python
