require "json"

module Journal
  def note(event, value = nil)
    entry = { component: @context["componentid"], task: @context["taskid"], event: event, value: value }
    File.write("journal.jsonl", "#{entry.to_json}\n", mode: "a")
  end

  def highest_task(component)
    @context["task->component"].filter_map { |task, name| task.to_i if name == component }.max
  end
end
