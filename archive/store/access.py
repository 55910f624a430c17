"""Whether this machine's keys fit the archive, and when the user may be asked for the private key."""

from functools import cached_property

from archive.errors import ArchiveError, WrongKeyError
from archive.store import age
from archive.store.keys import RECOVER, Keys, signing_key_of
from archive.store.label import Label


class Access:
    def __init__(self, keys: Keys, label: Label) -> None:
        self.keys, self._label = keys, label

    def recipients(self) -> list[age.Recipient]:
        """The public keys that new snapshots are encrypted to. Raises if none of them is the archive's."""
        if not any(str(each) in self._label.keys for each in self.keys.recipients):
            cause = f"This machine would encrypt to {self.keys.recipients[0]}, which is not the archive's key."
            raise WrongKeyError(cause, RECOVER)
        return self.keys.recipients

    def unlock(self) -> None:
        """Get the private key, asking for it if necessary, and check that it is this archive's."""
        if not self._fitting:
            expected = " or ".join(self._label.keys)
            raise WrongKeyError(f"This machine's key is not the archive's, which is {expected}.", RECOVER)

    def check_key(self) -> None:
        """The same as `unlock`, unless the user would have to be asked."""
        if not self.keys.is_locked:
            self.unlock()

    def can_read(self) -> bool:
        """Whether the private key is available without asking the user."""
        try:
            self.check_key()
        except ArchiveError:
            return False
        return not self.keys.is_locked

    @cached_property
    def _fitting(self) -> list[age.Identity]:
        return [each for each in self.keys.identities if str(each.recipient) in self._label.keys]

    @cached_property
    def accepted_signing_keys(self) -> list[bytes]:
        """A key that was removed from the archive no longer vouches for a snapshot."""
        return [signing_key_of(each) for each in self._fitting]

    def signing_key(self) -> bytes | None:
        """The key for new snapshots' MACs. It is saved, so that capture has it while the private key is locked."""
        if self.can_read():
            self.keys.save_signing_key(self._fitting[0])
        return self.keys.saved_signing_key()
