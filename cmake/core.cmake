# The layers of everything that needs no LibTorch. docs/architecture.md says what each is for.

rlrun_part(base LIBRARIES OpenSSL::Crypto Threads::Threads)
rlrun_part(base/toml USES base LIBRARIES tomlplusplus::tomlplusplus OWN_PCH)
rlrun_part(placement USES base)

rlrun_part(objectstore/mapping USES base)
rlrun_part(objectstore/store USES objectstore/mapping)
rlrun_part(objectstore/ucx USES objectstore/store LIBRARIES PkgConfig::ucx)

