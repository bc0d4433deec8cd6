#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace rlrun::test {

/// Checks `property` on `count` cases, which are the same in every run.
template <class Property>
void check_property(Property property, int count = 100) {
  rc::detail::TestParams cases;
  cases.seed = 1;
  cases.maxSuccess = count;
  const auto result =
      rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata{}, cases);
  if (result.template is<rc::detail::SuccessResult>()) return;
  std::ostringstream account;
  rc::detail::printResultMessage(result, account);
  ADD_FAILURE() << account.str();
}

}  // namespace rlrun::test
