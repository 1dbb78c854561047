#pragma once

#include <memory>

#include "common/file.hpp"
#include "daemons/wire/event_loop.hpp"
#include "daemons/wire/frames.hpp"

namespace berth {

// Bytes over a socket, as they are. Both calls return 0 if they would block, and throw at the end or a failure.
class Transport {
 public:
  explicit Transport(File socket) : socket_(std::move(socket)) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual size_t read(std::span<char> buffer);
  virtual size_t write(std::string_view bytes);
  // Whether a write that returned 0 waits for something to read, and the other way round.
  [[nodiscard]] virtual bool needsToRead() const { return false; }
  [[nodiscard]] virtual bool needsToWrite() const { return false; }

  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }

 private:
  File socket_;
};

// Messages in both directions, on the event loop.
class Connection {
 public:
  struct Handlers {
    // What it throws as an Error closes the connection. It must not destroy the connection.
    std::function<void(std::string_view)> onMessage;
    // Once, with the reason. It may destroy the connection.
    std::function<void(const std::string&)> onClosed;
    // All that was sent has left.
    loop::Action onDrained;
  };

  Connection(std::unique_ptr<Transport> transport, size_t limit, Handlers handlers);
  Connection(File socket, size_t limit, Handlers handlers)
      : Connection(std::make_unique<Transport>(std::move(socket)), limit, std::move(handlers)) {}

  // A round's messages leave together.
  void send(std::string_view message);
  void close(const std::string& reason);
  void closeOnceSent(const std::string& reason);

  void setLimit(size_t limit) { incoming_.setLimit(limit); }
  // Called whenever bytes have come, whole messages or not. It may close the connection.
  void setOnBytes(loop::Action action) { onBytes_ = std::move(action); }
  [[nodiscard]] size_t unsent() const { return outgoing_.size() - sent_; }
  [[nodiscard]] size_t unread() const { return incoming_.buffered(); }
  [[nodiscard]] bool isOpen() const { return isOpen_; }
  [[nodiscard]] const Transport& transport() const { return *transport_; }

 private:
  void receive();
  void flush();
  void postpone(loop::Action action);

  std::unique_ptr<Transport> transport_;
  Handlers handlers_;
  loop::Action onBytes_;
  FrameReader incoming_;
  std::string outgoing_;
  size_t sent_ = 0;
  bool isOpen_ = true;
  std::optional<std::string> lastWords_;
  loop::Ready readable_;
  loop::Ready writable_;
  std::shared_ptr<bool> isAlive_ = std::make_shared<bool>();
};

// Accepts connections, and rests while the process has no descriptor to spare.
class Listener {
 public:
  Listener(File socket, std::function<void(File)> onAccepted);

  void pause(bool isPaused) { readable_.watch(!(isPaused_ = isPaused)); }
  [[nodiscard]] const File& socket() const { return socket_; }

 private:
  File socket_;
  bool isPaused_ = false;
  loop::Ready readable_;
  loop::Timer rest_{[this] { pause(isPaused_); }};
};

}  // namespace berth
