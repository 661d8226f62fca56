-- Runs one command on each of many keys, unless this part of a job has been done before.
-- KEYS: the writer's ledger, then each key. ARGV: the part's mark, the ledger's life in seconds or 0,
-- the command, the number of fixed arguments, those, and then equally many arguments for each key.
-- Returns, as JSON, the errors of the commands that their keys refuse, by position.
local ledger, mark, life, name, fixed = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local done = redis.call('HMGET', ledger, 'mark', 'refused')
if done[1] and done[1] >= mark then
  return done[1] == mark and done[2] or '{}'
end
-- A server that is full or read-only refuses a script's first write, and none after it.
local first = redis.pcall('HSET', ledger, 'refused', '{}')
if type(first) == 'table' then
  return first
end

local count, command, refused = #KEYS - 1, {name, ''}, {}
local width, at = (#ARGV - 4 - fixed) / count, 4 + fixed
for i = 1, fixed do
  command[2 + i] = ARGV[4 + i]
end
for i = 1, count do
  command[2] = KEYS[i + 1]
  for j = 1, width do
    command[2 + fixed + j] = ARGV[at + j]
  end
  at = at + width
  local reply = redis.pcall(unpack(command))
  if type(reply) == 'table' and reply.err then
    -- A user who may not run the command is no fault of the tuple.
    if i == 1 and (reply.err:find('NOPERM') or reply.err:find("can't run") or reply.err:find('ACL')) then
      return reply
    end
    refused[tostring(i - 1)] = reply.err
  end
end
local answer = next(refused) and cjson.encode(refused) or '{}'
redis.call('HSET', ledger, 'mark', mark, 'refused', answer)
if life ~= '0' then
  redis.call('EXPIRE', ledger, life)
end
return answer
