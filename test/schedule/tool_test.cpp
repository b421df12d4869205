// weft-schedule, and through it the reader and the proof.
#include <gmock/gmock.h>

#include <pugixml.hpp>

#include "schedule/writer.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Outcome use_tool(const Command& arguments, const std::string& text) {
  const Folder folder;
  return run(Command{path_from("TEST_TOOL")} + arguments + Command{folder.write("s.xml", text)});
}

std::string refusal(const std::string& text) {
  const Outcome outcome = use_tool({"check"}, text);
  EXPECT_EQ(outcome.status, 1) << outcome;
  return outcome.err;
}

std::string with(std::string text, const std::string& old, const std::string& replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

std::string ring() { return ring_allreduce(3, 1).xml(); }

TEST(Check, ProvesEveryCollective) {
  for (const int n : {2, 5}) {
    for (const Script& script :
         {ring_allreduce(n, 2), pairs_allreduce(n, 3), ring_allgather(n, 2), ring_reduce_scatter(n),
          direct_alltoall(n, 2), chain_broadcast(n, 1, 3), chain_reduce(n, 1)}) {
      EXPECT_THAT(use_tool({"check"}, script.xml()).out, HasSubstr("proved: " + script.collective));
    }
  }
  EXPECT_THAT(use_tool({"check"}, chain_reduce(4, 2).xml()).out, HasSubstr("with root 2"));
  const std::string example = path_from("TEST_PROJECT") + "/examples/schedules/allreduce-2.xml";
  EXPECT_EQ(run({path_from("TEST_TOOL"), "check", example}).status, 0);
}

TEST(Check, KnowsWhereABufferLiesInPlace) {
  for (const Script& script : {ring_allgather(3, 2), ring_reduce_scatter(3), ring_allreduce(3, 1)}) {
    EXPECT_EQ(use_tool({"check"}, with(script.xml(), "inplace=\"0\"", "inplace=\"1\" outofplace=\"1\"")).status, 0);
  }
  EXPECT_THAT(refusal(with(direct_alltoall(2, 1).xml(), "inplace=\"0\"", "inplace=\"1\" outofplace=\"1\"")),
              ContainsRegex("race: .*when run in place"));
}

TEST(Check, NamesWhatIsMalformedOrPastALimit) {
  const std::array<const char*, 3> faults[] = {
      {"</tb>", "</td>", "line 9: not XML"},
      {"coll=\"allreduce\"", "coll=\"scan\"", "line 1: coll=\"scan\" must be one of allreduce, "},
      {"ngpus=\"3\"", "ngpus=\"4\"", "ngpus is 4, but there are 3"},
      {"ngpus=\"3\"", "ngpus=\"5000\"", "from 1 to 4096"},
      {"s_chunks=\"0\"", "s_chunks=\"99999999999\"", "line 2, GPU 0: s_chunks=\"99999999999\" must be a whole number"},
      {"<gpu id=\"1\"", "<gpu id=\"0\"", "line 2 has the same id"},
      {"send=\"1\"", "send=\"0\"", "line 3, GPU 0, block 0: a GPU cannot be its own peer"},
      {"send=\"1\"", "send=\"-1\"", "line 4, GPU 0, block 0, step 0: it sends, but"},
      {"<step", "<stop", "<tb> holds <step>, not <stop>"},
      {"type=\"rrs\"", "type=\"x&#27;\"", "line 5, GPU 0, block 0, step 1: type=\"x?\" must be one of s, r"},
      {"cnt=\"1\"", "", "<step> lacks the attribute cnt"},
      {"cnt=\"1\"", "cnt=\"1.5\"", "cnt=\"1.5\" must be a whole number"},
      {"cnt=\"1\"", R"(cnt="1" cnt="2")", "cnt is given twice"},
      {"cnt=\"1\"", "cnt=\"4\"", "input chunk 3 is outside the buffer, which has 3"},
      {"depid=\"-1\"", "depid=\"1\"", "depid=\"1\" must be a whole number from -1 to 0"},
      {R"(depid="-1" deps="-1" hasdep="1")", R"(depid="0" deps="0" hasdep="0")", "which has hasdep=\"0\""},
  };
  for (const auto& [old, replacement, message] : faults)
    EXPECT_THAT(refusal(with(ring(), old, replacement)), HasSubstr(message));
}

TEST(Check, NamesWhatIsWrong) {
  const std::array<const char*, 3> faults[] = {
      {"type=\"r\"", "type=\"nop\"", "GPU 2, block 0, step 3: no step of GPU 0 receives this send on channel 0"},
      {"type=\"rcs\"", "type=\"r\"", "GPU 1, block 0, step 4: no step of GPU 0 sends to this receive"},
      {"cnt=\"1\"", "cnt=\"2\"", "it receives cnt=\"1\", but the matching send has cnt=\"2\" (line 4, GPU 0,"},
      {R"(depid="-1" deps="-1")", R"(depid="0" deps="1")",
       "step 0: deadlock: it waits for (line 5, GPU 0, block 0, step 1)"},
      {"srcbuf=\"i\"", "srcbuf=\"o\"",
       "line 4, GPU 0, block 0, step 0: it reads output chunk 0, which no step has written"},
      {"srcoff=\"0\"", "srcoff=\"1\"",
       "output chunk 0 must hold input chunk 0 of every GPU, but it has input chunk 1 of GPU 0"},
      {"type=\"rrs\"", "type=\"rcs\"", "but it lacks that of GPU 0"},
      {"type=\"rcs\"", "type=\"rrcs\"", "of GPU 0 twice"},
  };
  for (const auto& [old, replacement, message] : faults)
    EXPECT_THAT(refusal(with(ring(), old, replacement)), HasSubstr(message));
  EXPECT_THAT(refusal(with(direct_alltoall(2, 1).xml(), "cpy", "nop")),
              HasSubstr("line 2, GPU 0: output chunk 0 must"));
}

TEST(Check, FindsRacesAndSeesOrderThroughOtherGpus) {
  const std::string pairs = pairs_allreduce(2, 1).xml();
  const std::string needed = R"(type="re" srcbuf="s" srcoff="1" dstbuf="i" dstoff="0" cnt="1" depid=)";
  EXPECT_THAT(refusal(with(pairs, needed + "\"0\"", needed + "\"-1\"")),
              ContainsRegex("GPU 0, block ., step 0: race: it [a-z]+ scratch chunk 1, which another step"));
  // The result that overwrites a chunk was made from what was sent of it.
  const std::string implied = R"(type="r" srcbuf="i" srcoff="1" dstbuf="i" dstoff="1" cnt="1" depid=)";
  EXPECT_EQ(use_tool({"check"}, with(pairs, implied + "\"2\"", implied + "\"-1\"")).status, 0);
}

TEST(Check, CountsLinesInEveryEncoding) {
  const std::string text = with(ring(), "type=\"rrs\"", "type='x'");
  std::u16string wide = u"\ufeff<!-- " + std::u16string(200, u'\u4e2d') + u"\U0001f600 -->\r\n";
  std::string latin = "<?xml version='1.0' encoding='ISO-8859-1'?><!-- " + std::string(200, '\xe9') + " -->\r";
  for (const char letter : text) {
    wide += letter == '\n' ? u"\r\n" : std::u16string(1, letter);
    latin += letter == '\n' ? '\r' : letter;
  }
  for (const std::string& bytes : {std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size()), latin}) {
    EXPECT_THAT(refusal(bytes), HasSubstr("line 6, GPU 0, block 0, step 1: type=\"x\""));
  }
}

TEST(Draw, ShowsEveryStepAndMessageAndKeepsNamesAsText) {
  const std::string text = with(ring_allreduce(3, 2).xml(), "made", "&lt;script&gt;\xff&amp;\xc3\xa9");
  pugi::xml_document svg;
  ASSERT_TRUE(svg.load_string(use_tool({"draw"}, text).out.c_str()));
  EXPECT_STREQ(svg.select_node("//text").node().text().get(), "<script>?&\xc3\xa9");
  EXPECT_EQ(svg.select_nodes("//g").size(), 30);
  EXPECT_EQ(svg.select_nodes("//path[@class='message']").size(), 24);
  ASSERT_TRUE(svg.load_string(use_tool({"draw", "--channel", "1"}, text).out.c_str()));
  EXPECT_EQ(svg.select_nodes("//g").size(), 15);
  EXPECT_THAT(use_tool({"draw", "--channel", "2"}, text).err, HasSubstr("no block uses channel 2"));
}

}  // namespace
}  // namespace weft::test
