; For one user, with no administrator. /S installs silently, and /D=FOLDER, last, chooses the place.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor zlib
!include MUI2.nsh
!include LogicLib.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\BAL Desktop"
!define MUI_ICON "${PROGRAM}/bal-desktop.ico"
!define MUI_UNICON "${PROGRAM}/bal-desktop.ico"
Name "BAL Desktop ${VERSION}"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\BAL Desktop"
InstallDirRegKey HKCU "${KEY}" InstallLocation
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail TEXT
  MessageBox MB_ICONSTOP "${TEXT}" /SD IDOK
  SetErrorLevel 1
  Abort
!macroend

; Only the subfolder "program" is ever removed, so nothing that the user keeps beside it is lost.
!macro RemoveProgram
  SetOutPath "$TEMP"
  ${If} ${FileExists} "$INSTDIR\program\*.*"
    ${IfNot} ${FileExists} "$INSTDIR\program\bal-desktop.ico"
    ${AndIfNot} ${FileExists} "$INSTDIR\uninstall.exe"
      !insertmacro Fail "$INSTDIR\program holds something else. Choose another folder."
    ${EndIf}
    nsExec::Exec '"$INSTDIR\program\python.exe" -I -c "import pathlib, sys; sys.exit(7 * any(pathlib.Path(sys.prefix).rglob($\'study.sqlite$\')))"'
    Pop $0
    ${If} $0 == 7
      !insertmacro Fail "A study lies inside $INSTDIR\program. Move it out first."
    ${EndIf}
    ; Windows refuses this while the program runs.
    ClearErrors
    Delete "$INSTDIR\program\python3??.dll"
    ${If} ${Errors}
      !insertmacro Fail "BAL Desktop is running. Close it, then try again."
    ${EndIf}
    RMDir /r "$INSTDIR\program"
  ${EndIf}
!macroend

Section
  !ifdef COMPANION
    ${IfNot} ${FileExists} "$EXEDIR\${COMPANION}"
      !insertmacro Fail "Put ${COMPANION} in the same folder as this installer."
    ${EndIf}
  !endif
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR\program"
  File "${PROGRAM}/bal-desktop.ico"
  File /r "${PROGRAM}/*"
  !ifdef COMPANION
    nsExec::Exec '"$INSTDIR\program\python.exe" -I -m zipfile -e "$EXEDIR\${COMPANION}" "$INSTDIR\program"'
    Pop $0
    ${If} $0 != 0
      !insertmacro Fail "${COMPANION} could not be unpacked. Check the free space, and copy it again."
    ${EndIf}
  !endif
  DetailPrint "Preparing the first start"
  nsExec::Exec '"$INSTDIR\program\python.exe" -I -c "import timm, bal_desktop.cli, bal_desktop.study.trainer, bal_desktop.gui.workspace"'
  Pop $0

  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\BAL Desktop.lnk" "$INSTDIR\program\pythonw.exe" "-I -m bal_desktop" "$INSTDIR\program\bal-desktop.ico"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${KEY}" DisplayName "BAL Desktop"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\program\bal-desktop.ico"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$SMPROGRAMS\BAL Desktop.lnk"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
