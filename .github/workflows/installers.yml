name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-64, os: ubuntu-24.04 }
          - { target: linux-64-cuda, os: ubuntu-24.04 }
          - { target: win-64, os: windows-2022 }
          - { target: win-64-cuda, os: windows-2022 }
          - { target: osx-arm64, os: macos-14 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install Linux tools, and make room
        if: runner.os == 'Linux'
        run: |
          sudo rm -rf /usr/share/dotnet /usr/local/lib/android
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool libegl1 libgl1 libxcb-shape0
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis -y
          echo "C:\Program Files (x86)\NSIS" >> "$GITHUB_PATH"
      - name: Set up the project
        run: uv venv --python 3.12 && uv pip install --torch-backend=cpu --editable .
      # For signing, import the certificate here, and keep the command in the secret SIGN_WINDOWS or SIGN_MACOS.
      - name: Build
        env:
          SIGN_COMMAND: ${{ runner.os == 'Windows' && secrets.SIGN_WINDOWS || runner.os == 'macOS' && secrets.SIGN_MACOS || '' }}
        run: uv run --no-project python packaging/build.py ${{ matrix.target }}
      - name: Try it on Linux
        if: runner.os == 'Linux'
        run: |
          uv run --no-project python -c "from pathlib import Path; from bal_desktop.demo.practice import draw_practice_images as draw; draw(Path('build/images'), 120)"
          sudo packaging/linux/try_installer.sh dist/*.sh build/images
      - name: Try it on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\BAL Desktop"
          Start-Process (Get-Item dist\*.exe) -ArgumentList /S -Wait
          & "$folder\program\bal-desktop.cmd" doctor
          if ($LASTEXITCODE) { exit 1 }
          $window = Start-Process "$env:APPDATA\Microsoft\Windows\Start Menu\Programs\BAL Desktop.lnk" -PassThru
          Start-Sleep 30
          if (-not $window.CloseMainWindow() -or -not $window.WaitForExit(30000)) { exit 1 }
          Start-Process "$folder\uninstall.exe" -ArgumentList /S -Wait
          if (Test-Path "$folder\program") { exit 1 }
      - name: Try it on macOS
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -mountpoint build/disk
          cp -R "build/disk/BAL Desktop.app" build/
          "build/BAL Desktop.app/Contents/MacOS/bal-desktop" doctor
          open "build/BAL Desktop.app"
          sleep 20
          pkill -f "m bal_desktop"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/
          compression-level: 0
