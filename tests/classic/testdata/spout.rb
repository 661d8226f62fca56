require "./journal"
require "./storm"

class Scripted < Storm::Spout
  include Journal

  def open(_conf, context)
    @context = context
    @steps = JSON.parse(File.read("script.json", encoding: "UTF-8"))
  end

  def nextTuple # rubocop:disable Naming/MethodName -- Storm's name
    return unless (step = @steps.shift)

    task = highest_task("first") if step["stream"] == "direct"
    tasks = emit(step["tuple"], id: step["id"], stream: step["stream"], direct_task: task)
    note("sent to", tasks) unless task
  end

  def activate = note("activate")
  def deactivate = note("deactivate")
  def ack(id) = note("ack", id)
  def fail(id) = note("fail", id)
end

Scripted.new.run
