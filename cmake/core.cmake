# The layers of everything that needs no LibTorch. docs/architecture.md says what each is for.

rlrun_part(base LIBRARIES OpenSSL::Crypto Threads::Threads)
rlrun_part(base/toml USES base LIBRARIES tomlplusplus::tomlplusplus OWN_PCH)
rlrun_part(placement USES base)

rlrun_part(objectstore/mapping USES base)
rlrun_part(objectstore/store USES objectstore/mapping)
rlrun_part(objectstore/ucx USES objectstore/store LIBRARIES PkgConfig::ucx)

rlrun_part(runtime/wire USES placement)
include(cmake/schemas.cmake)
rlrun_part(runtime/link USES runtime/wire objectstore/mapping LIBRARIES OpenSSL::SSL Boost::headers)
rlrun_part(runtime/discovery USES runtime/link LIBRARIES Boost::json OWN_PCH)
rlrun_part(runtime/refs USES runtime/link)
rlrun_part(runtime/caller USES runtime/refs)
rlrun_part(runtime/worker USES runtime/refs)
rlrun_part(runtime/service USES runtime/link LIBRARIES caf::core)
rlrun_part(runtime/head USES runtime/service)
rlrun_part(runtime/node USES runtime/service runtime/refs objectstore/ucx)

