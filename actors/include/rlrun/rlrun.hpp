// The whole public API of the runtime. docs/api.md is its manual.
#pragma once

#include <rlrun/actor.hpp>
#include <rlrun/async.hpp>
#include <rlrun/buffer.hpp>
#include <rlrun/channel.hpp>
#include <rlrun/cluster.hpp>
#include <rlrun/codec.hpp>
#include <rlrun/duration.hpp>
#include <rlrun/errors.hpp>
#include <rlrun/group.hpp>
#include <rlrun/options.hpp>
#include <rlrun/placement_group.hpp>
#include <rlrun/promise.hpp>
#include <rlrun/python.hpp>
#include <rlrun/ref.hpp>
#include <rlrun/resources.hpp>
#include <rlrun/service.hpp>
#include <rlrun/session.hpp>
#include <rlrun/stream.hpp>
#include <rlrun/supervisor.hpp>
#include <rlrun/task.hpp>
#include <rlrun/thread_pool.hpp>
