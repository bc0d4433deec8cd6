#include "runtime/link/sessions.hpp"

namespace rlrun::link {

bool Sessions::admit(LinkId link, wire::Introduction::Reader introduction) {
  const ClientId client{introduction.getClient()};
  Session& session = sessions_[client];
  if (introduction.getAttempt() <= session.attempt) {
    drop(link);
    return false;
  }
  drop(session.link);
  session = {link, introduction.getAttempt()};
  clients_[link] = client;
  links_.send(link, [](wire::Builder message) { message.setWelcome(); });
  return true;
}

void Sessions::drop(LinkId link) {
  if (link == LinkId{}) return;
  clients_[link] = {};
  links_.close(link);
}

void Sessions::expel(LinkId link, const std::string& why) {
  links_.send(link, [&](wire::Builder message) { message.setExpelled(wire::text(why)); });
  drop(link);
}

void Sessions::expel(ClientId client, const std::string& why) {
  if (const LinkId link = link_of(client); link != LinkId{}) expel(link, why);
  sessions_.erase(client);
}

void Sessions::forget(ClientId client) {
  drop(link_of(client));
  sessions_.erase(client);
}

ClientId Sessions::on_closed(LinkId link) {
  const ClientId client = behind(link);
  clients_.erase(link);
  if (client != ClientId{}) sessions_.at(client).link = {};
  return client;
}

ClientId Sessions::behind(LinkId link) const {
  const auto found = clients_.find(link);
  return found == clients_.end() ? ClientId{} : found->second;
}

bool Sessions::is_stale(LinkId link) const {
  const auto found = clients_.find(link);
  return found != clients_.end() && found->second == ClientId{};
}

LinkId Sessions::link_of(ClientId client) const {
  const auto found = sessions_.find(client);
  return found == sessions_.end() ? LinkId{} : found->second.link;
}

std::uint64_t Sessions::attempt_of(ClientId client) const {
  const auto found = sessions_.find(client);
  return found == sessions_.end() ? 0 : found->second.attempt;
}

}  // namespace rlrun::link
