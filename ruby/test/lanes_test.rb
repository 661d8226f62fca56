# frozen_string_literal: true

require "minitest/autorun"
require "rainband"

class LanesTest < Minitest::Test
  SHUFFLE = { "type" => "SHUFFLE" }.freeze
  TARGETS = { "default" => { "count" => SHUFFLE }, "picked" => { "shard" => { "type" => "DIRECT" } },
              "left" => { "join" => SHUFFLE }, "right" => { "join" => SHUFFLE } }.freeze

  # Each route gets the number of its input, from 1.
  def pack(routes)
    packer = Rainband::Packer.new(Rainband::Lanes.new(TARGETS), false)
    routes.each.with_index(1) do |(stream, task), input|
      packer.add([Rainband::Emit.new(input.to_s, Rainband::Frames.route(stream, task))], input)
    end
    packer.frames.split("\nend\n").map { JSON.parse(_1) }
  end

  def test_routes_to_different_tasks_are_regrouped
    messages = pack([["picked", 4], [], ["picked", 5], ["picked", 4], []])
    assert_equal [["picked", 4, 1, [1, 0, 0, 1], [[1], [4]]], [nil, nil, 2, [1, 0, 0, 1], [[2], [5]]],
                  ["picked", 5, 3, [1], [[3]]]],
                 (messages.map { _1.values_at("stream", "task", "first", "counts", "tuples") })
  end

  def test_routes_that_share_a_receiver_keep_their_order
    [[["left"], ["right"], ["left"]], [[], ["default"], []]].each do |routes|
      assert_equal [[[1]], [[2]], [[3]]], (pack(routes).map { _1["tuples"] })
    end
  end
end
