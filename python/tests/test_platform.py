import asyncio
import os
from collections import Counter
from datetime import datetime, timedelta

import pytest
from sandbox_audit import ApiError, isolated_run, isolated_run_async

ANALYSES = 200 if os.environ.get("TEST_THOROUGH") else 16
JOBS = ["echo fine", "exit 3", "echo fine", "cat ~/.ssh/id_ed25519"]


def test_many_analyses_agree_with_the_summary_and_a_recount(client):
    async def run_all():
        turns = asyncio.Semaphore(8)

        async def run(number):
            async with turns:
                command = ["sh", "-c", JOBS[number % 4]]
                labels = {"team": "ab"[number % 2]}
                return await isolated_run_async(command, analysis_id=f"batch/{number}", labels=labels)

        return await asyncio.gather(*map(run, range(ANALYSES)))

    results = asyncio.run(run_all())
    quarter = ANALYSES // 4
    assert Counter(result.outcome for result in results) == {"completed": 3 * quarter, "stopped": quarter}

    summary = client.summary()
    assert summary["runs"]["total"] == ANALYSES
    assert +Counter(summary["runs"]["by_outcome"]) == Counter(result.outcome for result in results)
    assert summary["total"] == sum(event["count"] for event in client.events(limit=100))
    assert summary["blocked_count"] == sum(result.denials.total for result in results)

    team = client.summary(label={"team": "b"})
    assert team["total"] == sum(event["count"] for event in client.events(label={"team": "b"}))
    assert +Counter(team["runs"]["by_outcome"]) == {"completed": quarter, "stopped": quarter}
    assert client.summary(severity=["critical"], q="id_ed25519")["runs"]["total"] == quarter
    hour_ago = datetime.now() - timedelta(hours=1)
    assert len(list(client.runs(label={"team": "a"}, since=hour_ago))) == 2 * quarter
    assert list(client.runs(until=hour_ago)) == []

    assert [client.analysis_status(f"batch/{number}") for number in (0, 3)] == ["active", "quarantined"]
    assert results[3].review_url.startswith(client.url)
    assert isolated_run(["true"], analysis_id="batch/3").outcome == "refused"
    with pytest.raises(ApiError, match="severity"):
        client.summary(severity="grave")
