#pragma once

#include <cstdint>
#include <functional>

#include "net/handler.h"
#include "net/socket.h"

namespace repjudge::server {

// Answers the clients of a socket that is listening, each on a thread of its own, until `stops` says so. It then closes
// the socket, calls `once_closed`, and returns when the requests that have begun are answered.
void serve_clients(
    Socket listener, Handler& handler, uint64_t max_body_bytes, const std::function<bool()>& stops,
    const std::function<void()>& once_closed = [] {});

}  // namespace repjudge::server
