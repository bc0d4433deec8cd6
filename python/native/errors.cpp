// Turns the runtime's exceptions into those of rlrun/_errors.py.
#include <rlrun/errors.hpp>

#include <boost/core/demangle.hpp>

#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

nb::handle errors_module;

void set_error(const char* maker, const nb::tuple& arguments) {
  PyObject* error = nullptr;
  const nb::object make = errors_module.attr(maker);
  hang_if_ended([&] { error = PyObject_CallObject(make.ptr(), arguments.ptr()); });
  if (error == nullptr) return;  // The maker's own exception is raised instead.
  const nb::object owned = nb::steal(error);
  PyErr_SetObject(owned.type().ptr(), error);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted&) {
    return;
  } catch (const RemoteFailure& remote) {
    set_error("remote_error", nb::make_tuple(python_text(remote.failure.text),
                                             python_bytes(remote.failure.exception)));
  } catch (const Error& error) {
    set_error("error_named", nb::make_tuple(boost::core::demangle(typeid(error).name()),
                                            python_text(error.what())));
  }
}

}  // namespace

void bind_errors() {
  errors_module = nb::module_::import_("rlrun._errors").release();
  nb::register_exception_translator(translate);
}

}  // namespace rlrun::python
