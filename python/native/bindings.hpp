// The parts of the module rlrun._native. python/rlrun/_native.pyi describes what each defines.
#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "python/native/gil.hpp"

namespace rlrun::python {

void bind_errors();
void bind_values(nb::module_& module);
void bind_mailbox(nb::module_& module);
void bind_options(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_channels(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_executor(nb::module_& module);

inline std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes python_bytes(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}
/// Converts a message, which may quote bytes that are not UTF-8.
inline nb::str python_text(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace rlrun::python
