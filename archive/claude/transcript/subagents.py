"""Links each subagent to the call that started it. Claude Code has recorded that link in four ways."""

from archive.claude.transcript.records import Record


class Subagents:
    def __init__(self, launches: dict[str, str]) -> None:
        self.launchers = {agent: call for call, agent in launches.items()}
        self._launches = dict(launches)
        self._awaited: dict[int, list[str]] = {}  # the calls whose prompt has not arrived, by its hash
        self._sidechains: dict[str | None, str] = {}

    def link(self, call: str, agent: str) -> None:
        if call and agent:
            self.launchers.setdefault(agent, call)
            self._launches.setdefault(call, agent)

    def launched_by(self, call: str) -> str:
        return self._launches.get(call, "")

    def asked(self, call: str, prompt: str) -> None:
        self._awaited.setdefault(hash(prompt.strip()), []).append(call)

    def briefed(self, agent: str, prompt: str) -> bool:
        """Whether a call has already shown this prompt. If nothing else links the two, this does."""
        if not (calls := self._awaited.get(hash(prompt))):
            return False
        call = self.launchers.get(agent, "")
        self.link(calls.pop(calls.index(call) if call in calls else 0), agent)
        return True

    def of_sidechain(self, record: Record) -> str:
        """The earliest clients wrote subagents into the transcript without an id, each as a chain of its own."""
        if record.agent_id:
            return record.agent_id
        agent = self._sidechains.get(record.parent_uuid) or record.uuid[:13] or "subagent"
        return self._sidechains.setdefault(record.uuid, agent)
