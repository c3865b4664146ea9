"""What is said about sending and merging."""

from bal_desktop.colleagues.merging import Match, MergeReport
from bal_desktop.colleagues.sending import Sent
from bal_desktop.store.timeline import Merge
from bal_desktop.text.wording import counted

WHAT_IS_SENT = (
    "The folder gets the pictures with their original pixels, and any age, sex and site that you are shown. It holds "
    "no file name, patient id, note, image metadata, diagnosis or earlier answer."
)
BURNT_IN_TEXT = "Text that is burnt into a picture remains, as do faces and tattoos. Look through the images first."
NO_MERGES = "Nothing has been merged into this study."


def sent_line(sent: Sent) -> str:
    """Say what a sent folder holds, and what to do with it."""
    controls = f" and {counted(sent.controls, 'hidden control')}" if sent.controls else ""
    sentences = [f"Wrote {counted(sent.cases, 'case')}{controls} for {sent.reader} to {sent.folder}."]
    if sent.unreadable:
        sentences.append(f"Left out {counted(sent.unreadable, 'case')} with a changed, unreadable or repeated picture.")
    if sent.withheld:
        sentences.append(f"Free text stayed behind, from: {', '.join(sent.withheld)}.")
    return " ".join([*sentences, BURNT_IN_TEXT])


def merged_line(report: MergeReport) -> str:
    """Say what a merge brought, and what it did not."""
    if report.is_other_study and not (report.readers or report.known):
        return f"{report.source.name} is another study, and has no answer on any picture of this one."
    if not report.readers:
        return " ".join([f"{report.source.name} has nothing new to merge.", *merge_remarks(report)])
    by_reader = ", ".join(map(_brought_by, report.readers))
    return " ".join([f"Merged {by_reader}.", *merge_remarks(report)])


def merge_remarks(report: MergeReport) -> list[str]:
    """Return a sentence for each thing that the user should know besides the count of new answers."""
    remarks = []
    if report.decisions:
        remarks.append(f"Decisions and corrections among them: {report.decisions:,}.")
    if report.known:
        remarks.append(f"This study already had {report.known:,} of the folder's answers.")
    for number in report.known_in_discarded:
        remarks.append(f"Those of merge {number} are discarded, and count again only if it is restored or merged anew.")
    if report.without_image:
        answers = counted(report.without_image, "answer")
        remarks.append(f"Left behind: {answers} on images that this study lacks. Add those images, and merge again.")
    if report.changes_left:
        changes = counted(report.changes_left, "change")
        remarks.append(f"Left behind: {changes} to settings, tables, references or other readers' answers.")
    if report.lost:
        remarks.append(f"The folder itself has lost up to {counted(report.lost, 'answer')}. Open it to learn more.")
    return remarks


def disputes_line(count: int) -> str:
    """Say how many cases wait on the Review page after a merge."""
    return f"The Review page has {counted(count, 'case')} to decide." if count else "Nothing is disputed."


def cases_left_line(count: int, reader: str) -> str:
    """Greet a colleague who opens a sent folder."""
    return f"This folder has {counted(count, 'case')} left for {reader}. You can stop at any time, and go on later."


def merge_cells(merge: Merge) -> list[str]:
    """Describe an earlier merge: its number, its day and time, its folder, what it brought and whether that counts."""
    brought = ", ".join(f"{count:,} by {reader}" for reader, count in merge.answers.items()) or "none"
    when = merge.time[:16].replace("T", " ")
    return [str(merge.number), when, merge.source, brought, "discarded" if merge.is_discarded else "counts"]


def _brought_by(reader: Match) -> str:
    brought = counted(reader.answers, "answer") if reader.answers else "changes such as notes, flags or undos"
    return f"{brought} by {reader.ours}"
