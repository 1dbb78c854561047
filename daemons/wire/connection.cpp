#include "daemons/wire/connection.hpp"

#include <sys/socket.h>

#include <array>

#include "common/error.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

size_t countOf(ssize_t result) {
  if (result < 0 && errno != EAGAIN && errno != EINTR) {
    throw Error("{}", std::generic_category().message(errno));
  }
  return static_cast<size_t>(std::max<ssize_t>(result, 0));
}

}  // namespace

size_t Transport::read(std::span<char> buffer) {
  const ssize_t result = ::recv(descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (result == 0) {
    throw Error("the other side closed the connection");
  }
  return countOf(result);
}

size_t Transport::write(std::string_view bytes) {
  return countOf(::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT));
}

Connection::Connection(std::unique_ptr<Transport> transport, size_t limit, Handlers handlers)
    : transport_(std::move(transport)),
      handlers_(std::move(handlers)),
      incoming_(limit),
      readable_(transport_->descriptor(), loop::Ready::kToRead, [this] { receive(); }),
      writable_(transport_->descriptor(), loop::Ready::kToWrite, [this] {
        if (transport_->needsToWrite()) {
          receive();
        }
        flush();
      }) {}

void Connection::postpone(loop::Action action) {
  loop::later([alive = std::weak_ptr(isAlive_), action = std::move(action)] {
    if (!alive.expired()) {
      action();
    }
  });
}

void Connection::send(std::string_view message) {
  if (isOpen_ && !lastWords_) {
    if (unsent() == 0) {
      postpone([this] { flush(); });
    }
    appendFrame(outgoing_, message);
  }
}

void Connection::close(const std::string& reason) {
  if (std::exchange(isOpen_, false)) {
    readable_.watch(false);
    writable_.watch(false);
    postpone([onClosed = handlers_.onClosed, reason] { onClosed(reason); });
  }
}

void Connection::closeOnceSent(const std::string& reason) {
  lastWords_ = reason;
  postpone([this] { flush(); });
}

// One read for each round, so that no peer can keep the others waiting.
void Connection::receive() {
  static std::array<char, size_t{1} << 17> buffer;
  try {
    incoming_.add({buffer.data(), transport_->read(buffer)});
    for (std::optional<std::string_view> message; isOpen_ && (message = incoming_.next());) {
      if (!lastWords_) {
        handlers_.onMessage(*message);
      }
    }
  } catch (const Error& error) {
    close(error.what());
  }
  if (isOpen_ && onBytes_) {
    onBytes_();
  }
  // A handshake may have been in the way.
  if (unsent() > 0 || transport_->needsToWrite()) {
    postpone([this] { flush(); });
  }
}

void Connection::flush() {
  if (!isOpen_) {
    return;
  }
  try {
    for (size_t count = 1; count > 0 && unsent() > 0; sent_ += count) {
      count = transport_->write(std::string_view(outgoing_).substr(sent_));
    }
  } catch (const Error& error) {
    // What the peer sent before it left is still to be read, and reading will come to the end.
    ::shutdown(transport_->descriptor(), SHUT_RD);
    sent_ = outgoing_.size();
    if (errno != EPIPE && errno != ECONNRESET) {
      close(error.what());
      return;
    }
  }
  writable_.watch((unsent() > 0 && !transport_->needsToRead()) || transport_->needsToWrite());
  if (sent_ > outgoing_.size() / 2) {
    outgoing_.erase(0, std::exchange(sent_, 0));
  }
  if (unsent() == 0) {
    if (outgoing_.capacity() > size_t{1} << 18) {
      outgoing_.shrink_to_fit();
    }
    if (lastWords_) {
      close(*lastWords_);
    } else if (handlers_.onDrained) {
      handlers_.onDrained();
    }
  }
}

Listener::Listener(File socket, std::function<void(File)> onAccepted)
    : socket_(std::move(socket)),
      readable_(socket_.descriptor(), loop::Ready::kToRead, [this, onAccepted = std::move(onAccepted)] {
        for (int round = 0; round < 64 && !isPaused_; ++round) {
          std::optional<File> accepted = acceptFrom(socket_);
          if (!accepted) {
            if (errno != EAGAIN && errno != ECONNABORTED) {
              readable_.watch(false);
              rest_.set(0.1);
            }
            return;
          }
          onAccepted(*std::move(accepted));
        }
      }) {}

}  // namespace berth
